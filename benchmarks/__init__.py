"""Time ``hothand`` beside its peers. ``make bench`` runs every part."""
