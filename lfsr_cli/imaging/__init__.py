"""Operations on single pictures: colour, resizing and scores."""
