"""Raw captures of the first-generation Lytro camera (F01) and the Illum. `decode` is the way in."""
