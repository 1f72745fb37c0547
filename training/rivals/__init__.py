"""Published detectors, rebuilt for the studies. Each maps [clips, samples] at 16 kHz to one score a clip."""
