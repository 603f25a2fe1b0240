"""The Today page: is everything done, and if not, what is there to do?"""
