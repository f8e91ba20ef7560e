-- param: arrc.eager=1
def centre [n] (xs: [n]f32) = let total = f32.sum xs in map (\x -> x - total) xs

def main (xss: [][40]f32) = map (\xs -> f32.maximum (centre (centre xs))) xss
