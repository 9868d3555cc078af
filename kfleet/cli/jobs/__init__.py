"""The flags of each verb. What a verb does is imported only when it runs."""
