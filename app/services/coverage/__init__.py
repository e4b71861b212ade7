"""What a project's model covers and lacks. The worker surveys the pool; pages read what it stored."""

from skimcoat.app.services.coverage.reports import latest_coverage as latest_coverage
