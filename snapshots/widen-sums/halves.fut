def main (xs: []f16) = f16.sum xs
