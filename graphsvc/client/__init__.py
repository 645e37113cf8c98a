"""A collection behind the HTTP service."""

from graphsvc.client.client import Client

__all__ = ["Client"]
