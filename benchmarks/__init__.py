"""Speed and memory of each interface, beside VoiceGuard's design in the same run."""
