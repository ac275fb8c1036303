"""Making several resources at once: the Copy Data wizard, and the gallery of templates."""
