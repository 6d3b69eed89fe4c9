"""What Quire may touch and spend: settings, path and HTTPS policy, sandbox and worker pool."""
