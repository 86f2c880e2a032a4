"""What all pages and the API share: access, forms, errors and template filters."""
