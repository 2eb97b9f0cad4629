"""The import job: from files to stored traces."""
