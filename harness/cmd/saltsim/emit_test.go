package main

import (
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	batch "k8s.io/api/batch/v1"
	core "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"
)

var _ = Describe("An emitted swarm", func() {
	const fleetProfile = "format: 1\r\ngrains: {motto: \"$(HOME) <b> é 🧂\"}\r\n"
	var w *workspace
	emit := func(kind string, args ...string) string {
		w = newWorkspace()
		stdout, _ := w.run(0, append([]string{
			"swarm", "--master", "salt.example.test:4506", "--minions", "12000", "--duration", "10m", "--emit", kind,
			"--image", "saltsim:local", "--key", "a$b.pem", "--profile", w.write("fleet.yaml", "\ufeff"+fleetProfile),
		}, args...)...)
		Expect(stdout).NotTo(ContainSubstring("PRIVATE KEY"))
		return stdout
	}
	shared := []string{"swarm", "--shards=3", "--duration=10m0s", "--master=salt.example.test:4506", "--minions=12000"}

	It("is an Indexed Job by the types of Kubernetes", func() {
		documents := strings.Split(emit("kubernetes"), "\n---\n")
		var profile core.ConfigMap
		var job batch.Job
		Expect(yaml.UnmarshalStrict([]byte(documents[0]), &profile)).To(Succeed())
		Expect(yaml.UnmarshalStrict([]byte(documents[1]), &job)).To(Succeed())
		Expect(profile.GroupVersionKind()).To(Equal(core.SchemeGroupVersion.WithKind("ConfigMap")))
		Expect(job.GroupVersionKind()).To(Equal(batch.SchemeGroupVersion.WithKind("Job")))
		Expect(profile.Data).To(Equal(map[string]string{"profile.yaml": fleetProfile}))
		Expect(*job.Spec.CompletionMode).To(Equal(batch.IndexedCompletion))
		Expect([]int32{*job.Spec.Completions, *job.Spec.Parallelism}).To(HaveEach(int32(3)))

		pod := job.Spec.Template.Spec
		Expect(pod.RestartPolicy).To(Equal(core.RestartPolicyNever))
		Expect(pod.Containers[0].Args).To(Equal(append(shared, "--key=/key/swarm.pem", "--profile=/profile/profile.yaml", "--metrics=:9464", "--out=-")))
		Expect(pod.Containers[0].VolumeMounts).To(HaveExactElements(
			core.VolumeMount{Name: pod.Volumes[0].Name, MountPath: "/key", ReadOnly: true},
			core.VolumeMount{Name: pod.Volumes[1].Name, MountPath: "/profile", ReadOnly: true}))
		Expect(*pod.Volumes[0].Secret.DefaultMode).To(BeEquivalentTo(0o440))
		Expect(pod.Volumes[1].ConfigMap.Name).To(Equal(profile.Name))
	})

	It("is a stack whose replicas take their shard from the task slot", func() {
		var stack struct {
			Services map[string]struct {
				Command     []string
				Environment map[string]string
				Deploy      struct{ Replicas int }
			}
			Secrets, Configs map[string]struct{ File string }
			Networks         map[string]struct{ Name string }
		}
		Expect(yaml.Unmarshal([]byte(emit("stack", "--network", "lab")), &stack)).To(Succeed())
		service := stack.Services["swarm"]
		Expect(service.Command[:len(shared)]).To(Equal(shared))
		Expect(service.Environment).To(Equal(map[string]string{"SALTSIM_TASK_SLOT": "{{.Task.Slot}}"}))
		Expect(service.Deploy.Replicas).To(Equal(3))
		Expect(stack.Secrets["key"].File).To(Equal(filepath.Join(w.dir, "a$$b.pem")))
		Expect(filepath.Join(w.dir, "a$b.pem")).To(BeARegularFile())
		Expect(stack.Configs["profile"].File).To(BeARegularFile())
		Expect(stack.Networks["default"].Name).To(Equal("lab"))
	})
})
