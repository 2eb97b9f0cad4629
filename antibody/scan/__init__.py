"""Has a known mistake come back?"""
