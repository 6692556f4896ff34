"""The benchmark: cairn, OpenTofu and Terraform on the same work and the same loopback server."""
