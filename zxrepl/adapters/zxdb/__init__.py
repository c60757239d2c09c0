"""Fuchsia programs, through zxdb's DAP server."""
