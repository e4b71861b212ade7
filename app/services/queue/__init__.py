"""Which item a person gets next, their leases, and what they send back."""
