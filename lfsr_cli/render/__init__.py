"""Things to look at: reports, figures, the viewer page, animations and quilts."""
