"""The accuracy of ilk, compared with its peers and with ablations of itself."""
