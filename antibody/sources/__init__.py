"""What replies are checked against: lists of cases, and a corpus of documents."""
