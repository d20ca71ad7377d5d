"""Announcements, deadline reminders, calendar feeds and the email outbox."""
