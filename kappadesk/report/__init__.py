"""From labels and verdicts as plain values (`dataset`) to one typed report (`values`), its formats, and the gate."""
