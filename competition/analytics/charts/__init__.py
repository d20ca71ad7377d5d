"""Chart.js configurations and scales for the analytics pages."""
