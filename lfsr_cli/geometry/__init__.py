"""What the parallax between views says about a light field."""
