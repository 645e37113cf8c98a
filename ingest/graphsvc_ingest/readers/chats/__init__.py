"""Exports of chats, as conversations with their speakers and dates."""
