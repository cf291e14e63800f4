"""Setting a challenge up. The admin and bundles go through the same forms."""
