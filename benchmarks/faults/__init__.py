"""Kills, crowds and bad disks. These need POSIX, though antibody itself does not."""
