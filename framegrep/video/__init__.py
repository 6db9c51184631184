"""From rows back to pictures: clips, previews, stills, and lines outlined or painted out."""
