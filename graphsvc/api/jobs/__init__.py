"""Uploads, from their arrival to the process that indexes them."""
