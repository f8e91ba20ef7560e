def main = map (\(x: f32) -> loop y = x for _i < 20 do loop z = y for _j < 30 do z * x + y)
