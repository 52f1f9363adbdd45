"""Algorithms on pixels that need no network: field, view, registration, mixture, rays."""
