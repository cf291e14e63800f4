"""MOTS text, as in KITTI MOTS and MOTS20."""
