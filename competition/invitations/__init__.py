"""One-time invitation links, which staff export as a file or send by email."""
