"""What a project's model covers and lacks. The worker surveys the pool; pages read what it stored."""
