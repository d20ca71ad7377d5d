"""Analytics: the watch-list, score uncertainty, copy and probing detection, and the debrief."""
