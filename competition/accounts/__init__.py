"""User accounts: sign-in, email addresses, API tokens and one-time links."""
