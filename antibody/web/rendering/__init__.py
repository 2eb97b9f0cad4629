"""Turns a message into a tree of data whose text knows its place in the raw message."""
