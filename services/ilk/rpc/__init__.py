"""gRPC plumbing that all services share: the server, typed clients, settings and message conversion."""
