"""Heavy work for requests, run by the workers of `Lane.REQUESTS` under a time and a memory limit.

A view that parses a user's file runs there as a whole (`run_in_worker`). A result that many requests read is
computed there once for each version of its inputs (`computation`).
"""
