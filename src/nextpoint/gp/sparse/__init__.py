"""gp2Scale: an exact GP whose covariance matrix is sparse (Noack et al. 2023, 2025)."""
