"""What stages of several sections share: matching, and test-time augmentation."""
