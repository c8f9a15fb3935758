// A portrait of the person's VRM model. It is a bundle of its own, loaded only
// for such a file, and draws a frame only when the pose changes.
import { type VRM, VRMLoaderPlugin, VRMUtils } from "@pixiv/three-vrm";
import { AmbientLight, Box3, DirectionalLight, PerspectiveCamera, Scene, Vector3, WebGLRenderer } from "three";
import { GLTFLoader } from "three/addons/loaders/GLTFLoader.js";
import type { Mood } from "../companion/state";

export interface Puppet {
  pose(mood: Mood, mouth: number, eyesShut: boolean): void;
}

const size = 140;
const fieldOfView = 20;

/** The head's nod and tilt in radians, and the weights of VRM's standard expressions. */
const poses: Record<Mood, { nod: number; tilt: number; face?: Record<string, number> }> = {
  asleep: { nod: 0.25, tilt: -0.12 },
  waiting: { nod: 0, tilt: 0 },
  listening: { nod: 0.04, tilt: 0.16, face: { surprised: 0.2 } },
  working: { nod: 0.22, tilt: 0 },
  speaking: { nod: -0.03, tilt: -0.05 },
  asking: { nod: -0.05, tilt: 0.2, face: { surprised: 0.5 } },
  done: { nod: -0.08, tilt: -0.1, face: { happy: 1 } },
  failed: { nod: 0.18, tilt: 0, face: { sad: 1 } },
};

export async function load(canvas: HTMLCanvasElement, url: string): Promise<Puppet> {
  const file = await new GLTFLoader().register((parser) => new VRMLoaderPlugin(parser)).loadAsync(url);
  const vrm = file.userData.vrm as VRM | undefined;
  const head = vrm?.humanoid.getNormalizedBoneNode("head");
  if (!vrm || !head) throw new Error("it has no VRM humanoid");

  // VRM 0 faces the other way, which also reverses its bones' turns.
  VRMUtils.rotateVRM0(vrm);
  const turn = vrm.meta.metaVersion === "0" ? -1 : 1;
  vrm.humanoid.getNormalizedBoneNode("leftUpperArm")?.rotation.set(0, 0, -1.25 * turn);
  vrm.humanoid.getNormalizedBoneNode("rightUpperArm")?.rotation.set(0, 0, 1.25 * turn);
  vrm.scene.traverse((part) => (part.frustumCulled = false));

  const sun = new DirectionalLight(0xffffff, 2.2);
  sun.position.set(0.5, 1, 2);
  const scene = new Scene().add(vrm.scene, sun, new AmbientLight(0xffffff, 0.9));
  const camera = portrait(new Box3().setFromObject(vrm.scene).max.y, head.getWorldPosition(new Vector3()));
  const renderer = new WebGLRenderer({ canvas, alpha: true, antialias: true, preserveDrawingBuffer: true });
  renderer.setPixelRatio(2 * devicePixelRatio);
  renderer.setSize(size, size, false);

  return {
    pose(mood, mouth, eyesShut) {
      const { nod, tilt, face } = poses[mood];
      head.rotation.set(nod * turn, 0, tilt * turn);
      vrm.expressionManager?.resetValues();
      for (const [name, weight] of Object.entries({ ...face, aa: mouth, blink: Number(eyesShut && !face?.happy) }))
        vrm.expressionManager?.setValue(name, weight);
      vrm.update(0);
      vrm.springBoneManager?.reset();
      renderer.render(scene, camera);
    },
  };
}

/** Frames the head and shoulders, from the height of the crown and the place of the head's bone. */
function portrait(crown: number, neck: Vector3): PerspectiveCamera {
  const height = 1.9 * Math.max(0.15, crown - neck.y);
  const camera = new PerspectiveCamera(fieldOfView, 1, 0.05, 100);
  camera.position.set(neck.x, crown - 0.44 * height, neck.z + height / 2 / Math.tan((fieldOfView * Math.PI) / 360));
  return camera;
}
