"""The Reports page: was everything done, and when?"""
