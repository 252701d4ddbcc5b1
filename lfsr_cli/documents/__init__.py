"""What every web page and every figure shares."""
