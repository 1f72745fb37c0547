"""Corpora, augmentation, networks, fitting and calibration."""
