"""The files under `.antibody/`, and the only code that knows how they are laid out."""
