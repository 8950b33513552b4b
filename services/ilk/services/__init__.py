"""The four services. Each converts messages in service.py, and none imports another."""
