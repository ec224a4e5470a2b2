"""`aas check`: is the boat ready?"""
