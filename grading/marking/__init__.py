"""The reports that teams submit, and the marks that staff give to items."""
