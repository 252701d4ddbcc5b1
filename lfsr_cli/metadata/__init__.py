"""What photographs say of themselves besides their pixels: EXIF and XMP."""
