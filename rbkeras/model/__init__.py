"""From a view to lesions, landmarks and quality. Every fitted number is in the bundle's card."""
