type length = f32

def scale = 2f32
